"""The store folder and its records: results, decisions and models."""
