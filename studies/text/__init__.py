"""Work on plain text: sentence splitting and the identifier scan."""
