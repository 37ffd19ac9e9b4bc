"""What a report says, apart from how any format shows it."""
