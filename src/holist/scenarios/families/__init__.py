"""What a family of benchmarks shares."""
