apiVersion: v2
name: loop
description: One template makes a pod for each entry of a list.
version: 0.1.0
