"""The public Python interface. Only the command line may import it."""
