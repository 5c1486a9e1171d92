apiVersion: v2
name: twice-together
description: The global and the own key each write the field.
version: 0.1.0
