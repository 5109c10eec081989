# A shell and the usual tools, for tests that stand in for a bundle with a script.
# The build context holds a statically linked busybox.
FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "sh", "-ec", "/bin/busybox --install -s /bin; mkdir -p /tmp /var/tmp; chmod 1777 /tmp /var/tmp"]
ENV PATH=/bin
CMD ["sh"]
