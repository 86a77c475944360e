"""What an agent said, held against what its tools did."""
