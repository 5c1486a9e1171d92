apiVersion: v2
name: value-breaks-chart
description: Inside with, the template prints the dot.
version: 0.1.0
