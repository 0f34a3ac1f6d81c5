"""`init`, in four steps: survey the files, propose settings, give them a trial, and write the draft."""
