from tachograph import track_tool


@track_tool
def pay(amount):
    return {"paid": amount}


pay(250)
