"""Support vector machines, one for each class against the rest. Nothing here needs scikit-learn."""
