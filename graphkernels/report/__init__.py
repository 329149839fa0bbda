"""Tables, figures, pages and explanations."""
