"""Makes a form safe to send twice: the second sending gets the first one's reply, and changes nothing."""
