# The rules match every instance in the Region, and a message has one reader: so, a queue for each cluster.

locals {
  events = {
    spot     = { source = "aws.ec2", type = "EC2 Spot Instance Interruption Warning" }
    reserved = { source = "aws.ec2", type = "EC2 Capacity Reservation Instance Interruption Warning" }
    state    = { source = "aws.ec2", type = "EC2 Instance State-change Notification" }
    hook     = { source = "aws.autoscaling", type = "EC2 Instance-terminate Lifecycle Action" }
    health   = { source = "aws.health", type = "AWS Health Event" }
  }
}

resource "aws_sqs_queue" "interruptions" {
  name                      = "${local.name}-interruptions"
  message_retention_seconds = 300
  sqs_managed_sse_enabled   = true
  tags                      = var.tags
}

resource "aws_sqs_queue_policy" "interruptions" {
  queue_url = aws_sqs_queue.interruptions.url

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.interruptions.arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in aws_cloudwatch_event_rule.interruptions : rule.arn] } }
    }]
  })
}

resource "aws_cloudwatch_event_rule" "interruptions" {
  for_each = local.events

  name          = "${local.name}-${each.key}"
  event_pattern = jsonencode({ source = [each.value.source], "detail-type" = [each.value.type] })
  tags          = var.tags
}

resource "aws_cloudwatch_event_target" "interruptions" {
  for_each = local.events

  rule      = aws_cloudwatch_event_rule.interruptions[each.key].name
  target_id = "queue"
  arn       = aws_sqs_queue.interruptions.arn
}
