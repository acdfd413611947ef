from .stored.discussion import StoredDiscussion as StoredDiscussion
