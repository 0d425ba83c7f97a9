"""Figures. `charts` describes them in plain values and is light to import; `drawing` loads matplotlib."""
