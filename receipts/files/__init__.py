"""Read the files that users have, as text or rows, and write outputs safely."""
