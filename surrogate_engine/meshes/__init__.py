"""Files and VTK data sets to plain arrays and back. The only package that imports VTK."""
