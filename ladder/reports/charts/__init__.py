"""Private. Pages and plots, as self-contained SVG and HTML with no script. Pure."""
