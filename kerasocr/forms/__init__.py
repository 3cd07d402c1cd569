"""Reading forms: templates, alignment with the blank form, and the fields."""
