#!py
raise SystemExit("out of order")
