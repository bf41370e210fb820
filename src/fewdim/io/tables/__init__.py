"""Tables as people save them. A file becomes `Cells`, then a `Grid`, `Samples` and a `Table`."""
