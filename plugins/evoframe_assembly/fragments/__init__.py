"""The pieces that steps try in a form, drawn by the thousand."""
