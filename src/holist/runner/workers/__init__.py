"""What meets an episode's needs. A worker stores each answer, and then says that it is there."""
