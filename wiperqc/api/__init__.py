"""The functions that `import wiperqc` offers. They do what the commands do, and print nothing."""
