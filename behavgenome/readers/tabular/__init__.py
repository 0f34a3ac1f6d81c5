"""Tables as people save them: their headers, cells and times."""
