"""A ratio as algebra. FLINT is loaded only when one is asked for."""
