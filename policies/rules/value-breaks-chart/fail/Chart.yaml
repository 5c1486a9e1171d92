apiVersion: v2
name: value-breaks-chart
description: Inside with, the template still says .Values.
version: 0.1.0
