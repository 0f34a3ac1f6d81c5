"""Files of coded behaviour and sensor readings. `formats` lists them."""
