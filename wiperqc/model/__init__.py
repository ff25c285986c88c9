"""What a model holds, its file, and the migration of older formats."""
