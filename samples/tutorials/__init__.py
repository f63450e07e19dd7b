"""Small, seeded and resumable campaigns of steady RANS cases with OpenFOAM."""
