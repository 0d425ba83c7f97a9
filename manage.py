#!/usr/bin/env python
"""The same commands as `secondread`."""

from annotator.cli import main

if __name__ == "__main__":
    main()
