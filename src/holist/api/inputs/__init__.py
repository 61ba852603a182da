"""From what a user gives a run to the records that the layers below take."""
