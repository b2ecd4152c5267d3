"""Distils a solved policy into short decision lists that players can follow without the program."""
