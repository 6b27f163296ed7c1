"""What a solution looks like to a person: its picture, a diagnosis and `report.html`."""
