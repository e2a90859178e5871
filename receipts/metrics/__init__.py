"""The numbers in a report. Nothing here words or draws them: `receipts.render` does."""
