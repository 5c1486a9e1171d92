apiVersion: v2
name: scope-slip
description: Inside with, the template still says .Values.
version: 0.1.0
