"""What is measured on a recording: families of descriptors, and the references that explain a result."""
