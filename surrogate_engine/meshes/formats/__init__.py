"""What VTK and meshio lack, one module a format. Each has `read(path)`."""
