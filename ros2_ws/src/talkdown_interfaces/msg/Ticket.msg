# The guard's verdict on one order.
string id
Order order
string status  # active, done, refused, failed or cancelled
string cause   # empty, or one of the guard's causes in Fly.action, in lower case
string message
