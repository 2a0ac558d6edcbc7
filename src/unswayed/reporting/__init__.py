"""What people read: tables, figures and documents, and the ways of writing them out."""
