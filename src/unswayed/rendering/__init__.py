"""Documents of tables and charts, and their forms: terminal, HTML, LaTeX, CSV and pictures."""
