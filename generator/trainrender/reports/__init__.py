"""What the commands other than render print."""
