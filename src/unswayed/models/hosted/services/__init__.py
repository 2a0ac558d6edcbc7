"""One file for each API: how a request is written, and how a reply is read."""
