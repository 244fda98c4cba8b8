"""From texts to rows. Nothing here imports scikit-learn."""
