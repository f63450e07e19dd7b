"""What follows from the fields: forces, and how far to trust them."""
