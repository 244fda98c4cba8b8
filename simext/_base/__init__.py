"""What any part may need: argument checks, threads, memory and files."""
