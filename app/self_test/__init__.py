"""`mammoscope self-test`: each part of the program, tried on images that it brings or makes."""
