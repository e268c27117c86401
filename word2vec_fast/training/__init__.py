"""Running the kernel: working copies, schedule, threads and ranks."""
