"""Reading and writing tables. Every cell is read as text: `007` is not `7`, and `NA` is a value."""
