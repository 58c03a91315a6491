"""`hexalens predict`: files, folders and tables in; rows, heatmaps and detections out."""
