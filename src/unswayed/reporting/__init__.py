"""What each result says, as a document of tables and figures."""
