"""What people do with registered versions: compare, promote and export them."""
